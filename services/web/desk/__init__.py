"""The pages under `/desk`, the site's area for editors, researchers and operators."""
