"""The providers' APIs: where text, tool calls and opaque fields sit in a request, a reply and a stream. No I/O.

- An *API* is one wire format, such as Anthropic's Messages. Each has a folder whose `__init__` holds its one
  *registration* (`api.Api`), and `registry` lists them. Nothing outside that folder knows the format.
- A *route* is what a request's path says: its API, if it has one, and what the request is for.
- A *shape* describes a JSON value. Walking a body with its shape fills a *document*: the *passages* of text to be
  masked, each with the places where it stands, so that the body is edited in place and never rebuilt.
- An *opaque* field holds an id, a signature or something else that the provider must get unchanged.
  Whatever a shape does not declare opaque is masked.
- A *site* is the object that holds a tool call, or a tool's result.
- A result's *producer* is the command or path of its call, which detection takes as evidence.
- An *attachment* is an inline image or PDF, which `media` reads and may replace.
- A *thread* is a conversation that the provider keeps, so that a request holds only its newest messages.
- The *note* is the constant text that tells the model what placeholders are.
- A *stream* restores a reply event by event, and holds a tool call back until it is whole.

`request.ApiRequest` is the way in for a request, `reply_stream.ReplyStream` for a streamed reply,
and `normalize` for history.
"""
