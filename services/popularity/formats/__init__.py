"""Each platform's own JSON as posts, whether it comes from a file or a live source."""
