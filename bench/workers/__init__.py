"""The programs in which jobs run: Tocsin's executor, and each peer at its best settings.

They import nothing else of the benchmark's but `plan`, so that their memory is their own.
"""
