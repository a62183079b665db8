"""Words in Chinese, Japanese or Korean: the network marks their places, and OCR reads them."""

import re

FOREIGN = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")
PLACEHOLDER = "〓"  # the printer's mark for a character that the font lacks
