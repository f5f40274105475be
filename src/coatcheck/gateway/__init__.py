"""The proxy between an agent and its provider. `proxy.Proxy.handle` shows the whole path."""
