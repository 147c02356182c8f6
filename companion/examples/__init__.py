"""The course's example tools: a calculator, the weather, a simulated shop and a product manual."""

from companion.examples.arithmetic import calculator
from companion.examples.manual import docs_tools
from companion.examples.shop import Amount, OrderId, Shop, Weight
from companion.examples.weather import compact_forecast, full_forecast, weather_tools

geocode_city, get_weather = weather_tools()
search_docs, fetch_doc_page = docs_tools()

__all__ = [
    "Amount",
    "OrderId",
    "Shop",
    "Weight",
    "calculator",
    "compact_forecast",
    "docs_tools",
    "fetch_doc_page",
    "full_forecast",
    "geocode_city",
    "get_weather",
    "search_docs",
    "weather_tools",
]
