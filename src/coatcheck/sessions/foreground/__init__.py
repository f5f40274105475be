"""`coatcheck run`: a session in which a person or an editor talks to the agent, as if coatcheck were not there.

A *claim* marks such a session as open, so that nothing drives it at the same time.
"""
