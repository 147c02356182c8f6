"""The experiments of single lessons, with their questions and charts. The agent needs none of this."""
