# %% 3.1
@tool
def rate_order(
    order_id: Annotated[str, Field(pattern=r"^DH\d{4}$")],
    stars: Annotated[int, Field(ge=1, le=5)],
) -> dict:
    """Record a customer's rating of an order."""
    return {"order_id": order_id, "stars": stars}


check("3.1", rate_order)


# %% 3.2
def orders_of(db, customer):
    rows = db.execute("SELECT id FROM orders WHERE customer = ?", [customer]).fetchall()
    if not rows:
        raise ToolError(f"{customer} has no orders.")
    return [row[0] for row in rows]


check("3.2", orders_of)
