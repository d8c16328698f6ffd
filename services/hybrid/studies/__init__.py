"""The study that finds a site's own α. Its arithmetic is in `ranking.experiments.alpha_study`."""
