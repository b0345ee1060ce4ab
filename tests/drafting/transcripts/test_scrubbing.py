import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalctl.drafting.transcripts.scrubbing import Scrubber

EMAIL, PHONE, CARD = "person1@scrubbed.example", "907-555-0171", "4000007700000018"


def scrub(text):
    return Scrubber().scrub(text)


@pytest.mark.parametrize(
    "email",
    [
        "ada@moss.io",
        "Ada.O'Neil+plants@mail.moss.co.uk",
        "zoë@bücher.de",
        "ada%40moss.io",
        "ada\\_m@moss.io",
        "ada [at] moss [dot] io",
        "ada dot moss at gmail dot com",
        "ada@\u200bmoss.io",
        "ada @ moss.io",
        "ada@moss dot io",
        "ada{at}moss.io",
        "ada&#x40;moss.io",
        "ada&commat;moss&period;io",
        "ada at gmail.com",
        "ada.moss at fernhill.io",
        "ada@gmail",
        "ada@moss.xn--p1ai",
    ],
)
def test_an_email_is_replaced(email):
    assert scrub(f"Write to {email}. Thanks") == f"Write to {EMAIL}. Thanks"


@pytest.mark.parametrize(
    "phone",
    [
        "415-555-0134",
        "(415) 555-0134",
        "(415)555-0134",
        "415.555.0134",
        "415 555 0134",
        "1-800-555-0134",
        "4155550134",
        "14155550134",
        "415-5550134",
        "+1 (415) 555-0134",
        "+14155550134",
        "415\u2011555\u20110134",
        "415\u00a0555\u00a00134",
        "+44 20 7946 0958",
        "+44 (0)20 7946 0958",
        "(+44) 20 7946 0958",
        "0044 20 7946 0958",
        "020 7946 0958",
        "07700 900123",
        "07700900123",
        "+33 6 12 34 56 78",
        "+33.6.12.34.56.78",
        "06 12 34 56 78",
        "06.12.34.56.78",
        "030/12345678",
        "+49 30 901820",
        "(02) 9876 5432",
        "+91 98765 43210",
        "98765 43210",
        "(11) 98765-4321",
        "+55 11 98765-4321",
        "612 345 678",
        "090-1234-5678",
        "+86 138 0013 8000",
        "415&nbsp;555&nbsp;0134",
        "415\\-555\\-0134",
        "415%20555%200134",
    ],
)
def test_a_phone_is_replaced_with_no_word_to_mark_it(phone):
    assert scrub(f"It is {phone}, thanks.") == f"It is {PHONE}, thanks."
    assert scrub(f"Order F-100 is late. {phone}.") == f"Order F-100 is late. {PHONE}."


@pytest.mark.parametrize(
    "card",
    [
        "4111111111111111",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111 - 1111 - 1111 - 1111",
        "4111.1111.1111.1111",
        "4111 1111\n1111 1111",
        "3782 822463 10005",
        "378282246310005",
        "3056 930902 5904",
        "4222222222222",
        "6205 5000 0000 0000 004",
        "41 11 11 11 11 11 11 11",
        "4111 1111 1111 1112",
    ],
)
def test_a_card_is_replaced(card):
    assert scrub(f"Use {card}, please.") == f"Use {CARD}, please."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call me on 555-0134.", f"Call me on {PHONE}."),
        ("customerPhone: 91234567", f"customerPhone: {PHONE}"),
        ("Your phone?\nCustomer: 9123 4567", f"Your phone?\nCustomer: {PHONE}"),
        ("phone #4155550134", f"phone #{PHONE}"),
        ("My card is 1234567812345678", f"My card is {CARD}"),
        ("account number 4111111111111111", f"account number {CARD}"),
        ("4111 1111 1111 1111 12/27 123", f"{CARD} 12/27 123"),
        ("2026 4111 1111 1111 1111", f"2026 {CARD}"),
        ("415-555-0134 2026-11-02", f"{PHONE} 2026-11-02"),
        ("请打13800138000谢谢", f"请打{PHONE}谢谢"),
        ("415-555-0134ext2", f"{PHONE}ext2"),
        ("415-555-0134x12", f"{PHONE}x12"),
        ("4155550134 4155550199", f"{PHONE} 907-555-0172"),
        ("020 7946 0958 020 7946 0123", f"{PHONE} 907-555-0172"),
        ("+44 20 7946 0958 020 7946 0123", f"{PHONE} 907-555-0172"),
        ("call_415_555_0134", f"call_{PHONE}"),
        ("2026-11-02-415-555-0134", f"2026-11-02-{PHONE}"),
        ("chat-01-4155550134", f"chat-01-{PHONE}"),
        ("SMS-4155550134", f"SMS-{PHONE}"),
        ("About my order, try 020 7946 0958", f"About my order, try {PHONE}"),
        ("I lost the order email. I'm at 4155550134", f"I lost the order email. I'm at {PHONE}"),
        ("caller_id: 4155550134", f"caller_id: {PHONE}"),
        ("It is about my order. 415-555-0134", f"It is about my order. {PHONE}"),
        ("Order number?\nAda: Lost it. I'm on 4155550134", f"Order number?\nAda: Lost it. I'm on {PHONE}"),
        ("PH-415-555-0134", f"PH-{PHONE}"),
        ("wa.me/447700900123", f"wa.me/{PHONE}"),
        ("My phone is 415, 555, 0134.", f"My phone is {PHONE}."),
        ("The card is 4111, 1111, 1111, 1111.", f"The card is {CARD}."),
        ("MC 5500000000000004", f"MC {CARD}"),
        ("user_id: 415-555-0134", f"user_id: {PHONE}"),
    ],
)
def test_what_stands_around_a_number_stays(text, expected):
    assert scrub(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "order 4155550134",
        "Order number: 415-555-0134",
        "ORD-4155550134 and #4155550135",
        "What is the order number?\nCustomer: It is 4155550134",
        "order_id: 4111111111111111",
        "Order no. 4155550134, ref. 4155550135",
        "The order number for my fern is 4155550134",
        "Order number?\n[10:02] Ada: Sure, it's 4155550134",
        "My card was charged 1200, 1300, 1400, 1500",
        "Have a look at moss.io",
        "orders 4155550134 and 4155550135",
        "112-1234567-1234567",
        "1Z999AA10123456784",
        "tracking 9400 1000 0000 0000 0000 00",
        "MC 100101, load L-1001, zip 94110-1234",
        "2026-11-02 09:30:15, 02/11/2026 and 02.11.2026 10:30",
        "2026-11-02T09:30:15.123456+01:00",
        "20261102 and 1793610000 and 1793610000000",
        "$1,234,567.89, $4155550134, 1234567890.50 and +1234567.89",
        "1 234 567 890 € and 1.234.567.890",
        "between 100-2000 and 2350",
        "My phone broke, and it cost 1234567.00",
        "123e4567-e89b-12d3-a456-426614174000 from 192.168.100.200",
        "3 ferns @ 4.50, meet me at the dot",
    ],
)
def test_ids_dates_and_amounts_stay(text):
    assert scrub(text) == text


def test_each_value_keeps_one_stand_in_however_it_is_spelled():
    text = "+44 20 7946 0958, 415-555-0134, 020 7946 0958; A@b.io c@d.io a@B.io; "
    text += "4111111111111111 4111-1111-1111-1111"
    assert scrub(text) == (
        f"{PHONE}, 907-555-0172, {PHONE}; {EMAIL} person2@scrubbed.example {EMAIL}; {CARD} {CARD}"
    )


def test_a_number_that_is_named_once_is_that_everywhere():
    assert scrub("Order 4155550134 is late. Yes, really late. 4155550134!").count("4155550134") == 2
    assert "91234567" not in scrub("91234567 is it. My mobile is 91234567.")


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.text("0123456789 -.+()/x\n", max_size=30), st.sampled_from(["415-555-0134", "4111 1111 1111 1111"]))
def test_no_digits_beside_it_hide_a_number(noise, number):
    assert number not in scrub(f"{noise}, {number}, {noise}")
