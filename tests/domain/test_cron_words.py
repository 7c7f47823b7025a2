import pytest

from tocsin.domain.cron import describe_cron, parse_cron

WORDS = {
    "* * * * * *": "Every second",
    "*/20 * * * * *": "Every 20 seconds",
    "5 * * * * *": "At second 5 of every minute",
    "* * * * *": "Every minute",
    "0-59/15 * * * *": "Every 15 minutes",
    "@hourly": "Every hour",
    "30 * * * *": "At minute 30 of every hour",
    "*/25 * * * *": "At minutes 0, 25 and 50 of every hour",
    "30 */2 * * *": "Every 2 hours from 00:30 to 22:30",
    "0 */5 * * *": "At 00:00, 05:00, 10:00, 15:00 and 20:00 every day",
    "0 22-2 * * *": "At 00:00, 01:00, 02:00, 22:00 and 23:00 every day",
    "0 20-6 * * *": "At minute 0 of hours 0 to 6 and 20 to 23 every day",
    "* 9,17 * * *": "Every minute of hours 9 and 17",
    "* 30 2 * * *": "Every second from 02:30:00 to 02:30:59",
    "7 5 14 * * *": "At 14:05:07 every day",
    "*/15 9-17 * * 1-5": "Every 15 minutes from 09:00 to 17:45 on Monday to Friday",
    "0 9 * * 6,0": "At 09:00 on Saturday and Sunday",
    "0 9 * * FRI-MON": "At 09:00 on Monday and Friday to Sunday",
    "0 9 * JAN,JUL MON": "At 09:00 on Monday in January and July",
    "0 9 * 6-8 *": "At 09:00 every day in June to August",
    "0 9 */10 * *": "At 09:00 on the 1st, 11th, 21st and 31st of the month",
    "0 9 2,3,12,22 2 *": "At 09:00 on the 2nd, 3rd, 12th and 22nd of February",
    "0 9 15,L * *": "At 09:00 on the 15th and the last day of the month",
    "0 9 L-1 * *": "At 09:00 on the day before the last day of the month",
    "0 9 L-3 * *": "At 09:00 on the 3rd day before the last day of the month",
    "0 9 LW * *": "At 09:00 on the last weekday of the month",
    "0 9 15W * *": "At 09:00 on the weekday nearest the 15th of the month",
    "0 9 * * 1#2,5L": "At 09:00 on the second Monday and the last Friday of the month",
    "0 9 13 * FRI": "At 09:00 on the 13th of the month, and also on Friday",
    "0 9 13 5 FRI": "At 09:00 on the 13th of the month, and also on Friday, in May",
    "0 9 1-7 * */7": "At 09:00 on the 1st to 7th of the month, but only on Sunday",
    "0 0 9 1 1 ? 2030-2036/3": "At 09:00 on the 1st of January in 2030, 2033 and 2036",
    "0 * * * * ? 2030-2039": "Every minute in 2030 to 2039",
}


@pytest.mark.parametrize("text", WORDS)
def test_an_expression_is_put_in_words(text):
    assert describe_cron(parse_cron(text)) == WORDS[text]
