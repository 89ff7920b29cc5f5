"""Make shop.db anew. The tools really write to it, so faultlab runs this before every run."""

import sqlite3
from contextlib import closing
from pathlib import Path

from database import FILE

SHOP = """
PRAGMA synchronous = OFF;
BEGIN;
CREATE TABLE orders (id TEXT PRIMARY KEY, customer, item, dollars, status, address);
CREATE TABLE refunds (reference TEXT PRIMARY KEY, order_id, dollars);
CREATE TABLE replacements (order_id, address);
CREATE TABLE vouchers (order_id, dollars);
INSERT INTO orders VALUES
    ('A-11', 'Maeve O''Brien', 'teapot', 32, 'delivered', '4 Quay Street'),
    ('A-12', 'Tomas Novak', 'kettle', 45, 'delivered', '18 Mill Lane'),
    ('A-13', 'Priya Nair', 'lamp', 60, 'delivered', '7 Hill Road'),
    ('A-14', 'Kofi Mensah', 'rug', 120, 'delivered', '52 Park Avenue'),
    ('A-15', 'Lena Fischer', 'tent', 210, 'shipped', '9 River Walk'),
    ('A-16', 'Sam Reyes', 'mug', 12, 'delivered', '31 Station Road');
COMMIT;
"""

if __name__ == "__main__":
    Path(FILE).unlink(missing_ok=True)
    with closing(sqlite3.connect(FILE)) as connection:
        connection.executescript(SHOP)
