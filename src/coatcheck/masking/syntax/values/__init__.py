"""The syntaxes that sit inside a single string: URLs, forms, connection strings, JSON and SQL."""
