"""Synthetic pages, and pictures of parts of them in which every piece of ink has its kind.

prose, figures, document     what a page says, as Typst markup with a colour for each object
typesetting                  its ink, and which object each pixel belongs to
generator                    crops of it, as people capture them
"""
