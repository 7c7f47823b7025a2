"""One module for each part of the dashboard. Each handler takes a `RequestContext`."""
