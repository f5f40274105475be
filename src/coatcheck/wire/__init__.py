"""The providers' APIs: where text, tool calls and opaque fields sit in a request, a reply and a stream. No I/O."""
