"""The proxy between an agent and its provider, and its hosting.

An *upstream* is a provider's address under a name, such as `anthropic`. Its *base* is the gateway's URL that stands for
it, which holds the gateway's token. An *exchange* is one request with its reply. `Proxy.handle` shows the way of one.
"""
