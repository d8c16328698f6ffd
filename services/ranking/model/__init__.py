"""The `learned` strategy's features and click model."""
