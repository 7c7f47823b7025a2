"""The API over HTTP, for programs: Connect, its OpenAPI file, and VCF Automation's REST calls."""
