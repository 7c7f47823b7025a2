"""VCF Automation's REST calls on scheduled behaviors, as calls of the gateway."""
