"""Treatment effects among many controls, by confounder importance learning."""
