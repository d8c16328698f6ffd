"""The most talked-about stories. Popularity counts the mentions; the stories and their cards are ours."""
