import numpy as np

from stratune.area.aggregation import main_categories, weighted_means


def test_a_mean_is_weighted_skips_missing_values_and_is_plain_without_size():
    values, sizes = np.array([1, 5, np.nan, np.nan, 2, 4]), np.array([3.0, 1, 9, 1, 0, 0])
    np.testing.assert_equal(weighted_means(values, sizes, np.array([0, 0, 0, 1, 2, 2])), [2, np.nan, 3])


def test_the_main_category_holds_most_size_rather_than_the_largest_county():
    categories, sizes = np.array([0, 1, 1, 3, 2]), np.array([5.0, 3, 3, 1, 1])
    assert main_categories(categories, sizes, np.array([0, 0, 0, 1, 1])).tolist() == [1, 2]
