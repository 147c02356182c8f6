"""What goes to a server and what comes back, oddities included. You can follow the loop without reading this."""
