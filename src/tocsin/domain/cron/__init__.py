"""Cron expressions: reading them, stepping through their times, and putting them in words."""

from tocsin.domain.cron.parsing import parse_cron
from tocsin.domain.cron.stepping import Cron
from tocsin.domain.cron.words import days_caveat, describe_cron

__all__ = ["Cron", "days_caveat", "describe_cron", "parse_cron"]
