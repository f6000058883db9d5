"""What the figures of both programs are drawn with."""
