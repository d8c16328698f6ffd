"""What people are talking about: posts come in, are matched to articles, and add up to scores."""
