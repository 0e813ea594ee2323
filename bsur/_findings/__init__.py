"""What a posterior says, as tables."""
