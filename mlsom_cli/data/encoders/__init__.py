"""One small encoder for each kind of column, and the `matrix` that a method sees.

An encoder is a feature as a model stores it: its name, and all that it takes to read a new cell.
"""

from mlsom_cli.data.encoders.bags import Items, Text
from mlsom_cli.data.encoders.categories import Category
from mlsom_cli.data.encoders.dates import Date
from mlsom_cli.data.encoders.durations import Duration
from mlsom_cli.data.encoders.lists import Option
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.data.encoders.units import Amount, Unit

Feature = Number | Category | Date | Duration | Option | Amount | Unit | Text | Items
