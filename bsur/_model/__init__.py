"""What is fitted: priors and restrictions as users give them, and as the core takes them."""
