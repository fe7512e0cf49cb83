from .drawing.phillips import write_phillips as write_phillips
from .figure_files import export_figures as export_figures
from .figure_files import figures as figures
from .page import write_report as write_report
from .paragraph.whole import methods_paragraph as methods_paragraph
from .text.terminal import terminal_table as terminal_table
