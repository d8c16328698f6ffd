"""A reader's data as a whole: exporting it, erasing it, merging it, and letting it expire."""
