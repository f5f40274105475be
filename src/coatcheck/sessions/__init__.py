"""The processes that coatcheck starts and owns."""
