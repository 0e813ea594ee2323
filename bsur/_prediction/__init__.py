"""The responses that a posterior expects: predictions, imputations and scores."""
