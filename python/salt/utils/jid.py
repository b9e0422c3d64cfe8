import datetime


def gen_jid(opts: object = None) -> str:
    """Returners import it for `prep_jid`, which Brine never calls."""
    return f"{datetime.datetime.now(datetime.timezone.utc):%Y%m%d%H%M%S%f}"
