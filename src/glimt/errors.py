"""What glimt raises. Each message is one sentence that names the cause."""


class GlimtError(Exception):
    """Anything that the user can put right."""


class InputError(GlimtError):
    """A picture, question, option or file that can't be used."""


class ModelError(GlimtError):
    """A model that is missing, damaged or of another kind."""


class DecodingError(GlimtError):
    """The model gave no usable text for this picture."""
