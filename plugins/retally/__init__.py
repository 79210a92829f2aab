"""Rollups and change-log replay that stay right however late the data arrives."""
