from .gallery import export_figures as export_figures
from .gallery import figures as figures
from .page import write_report as write_report
from .paragraph import methods_paragraph as methods_paragraph
from .phillips import write_phillips as write_phillips
from .terminal import terminal_table as terminal_table
