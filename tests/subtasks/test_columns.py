import numpy as np
import pytest
from scipy.sparse import csc_array

from upt_core.subtasks.incidence import Columns


@pytest.mark.parametrize("density", [0, 0.01, 0.05, 0.5])
def test_a_look_up_gives_what_the_dense_table_holds(density):
    chance = np.random.default_rng(0)
    dense = chance.integers(1, 4, (500, 6), np.uint8) * (chance.random((500, 6)) < density)
    columns = Columns(csc_array(dense))
    for column in range(6):
        assert columns.rows(column).tolist() == np.flatnonzero(dense[:, column]).tolist()
        for rows in (np.arange(500), np.arange(3, 400, 7), np.arange(0), np.array([499])):
            assert columns.at(column, rows).tolist() == dense[rows, column].tolist()
