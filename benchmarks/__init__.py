"""Measurements that are too slow or too noisy to be tests: task success, overhead, replay and sweep speed."""
