"""Lists that go out to readers who are not on the site: newsletters, and each reader's Atom feed."""
