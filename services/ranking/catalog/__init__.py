"""The articles as arrays, and the indexes over them."""
