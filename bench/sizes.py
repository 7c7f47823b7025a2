"""How big each workload is."""

from dataclasses import asdict, dataclass

SOAK_PARTS = 10

# One tick would be a burst, and `reads` needs a full page from both databases.
_LEAST = {
    "steady_seconds": 2,
    "crowding_seconds": 2,
    "soak_seconds": SOAK_PARTS,
    "snapshot_seconds": 10,
    "small_schedules": 100,
    "large_schedules": 100,
}


@dataclass(frozen=True, kw_only=True)
class Sizes:
    burst_schedules: int = 10_000
    """Schedules due in the same second."""

    expressions: int = 1_000
    """Different cron expressions among them, in `varied`."""

    behaviors: int = 2_000
    """Different behaviors among them, in `behaviors`."""

    steady_schedules: int = 100
    """Schedules due every second, in `steady` and `watchers`."""

    steady_seconds: int = 10
    """For how long those are measured."""

    calls: int = 3_000
    """Calls of each kind, in `calls`."""

    clients: int = 32
    """How many of them are open at once."""

    webhooks: int = 5_000
    """Webhooks due in the same second."""

    unreachable_executors: int = 1_000
    """Executors that are down."""

    file_schedules: int = 10_000
    """Schedules in one file."""

    crowding_calls: int = 200
    """Calls that one principal keeps open, in `crowding`."""

    crowding_seconds: int = 3
    """For how long it floods each RPC."""

    reminders: int = 100_000
    """One-off schedules that are created and moved, and then run or cancelled."""

    watchers: int = 100
    """Open watch streams."""

    flood_mib: int = 1_024
    """What a command prints, in `flood`."""

    large_schedules: int = 1_000_000
    """Idle schedules in the large database. Each has five past executions."""

    small_schedules: int = 1_000
    """The same in the small one."""

    idle_burst: int = 1_000
    """Schedules due in the same second among those."""

    idle_seconds: int = 20
    """For how long an idle server's CPU is measured."""

    idle_workers: int = 1_000
    """Workers that wait for runs of their own entities, in `worker-idle`."""

    soak_schedules: int = 1_000
    """Schedules due every second, in `soak` and `snapshot`."""

    soak_seconds: int = 600
    """The length of the soak. Retention is a tenth of it."""

    snapshot_seconds: int = 600
    """For how long another program holds a snapshot."""

    round_trip_ms: int = 20
    """To the database and back, in `far-database`."""

    outdated_futures: int = 100_000
    """The backlog in `restart`."""

    alerts: int = 100
    """Alerts, each of which reports every condition."""

    alerted_schedules: int = 100_000
    """Idle schedules under those."""

    outage_schedules: int = 10_000
    """Schedules that miss a run in `alert-outage`."""

    held_schedules: int = 100_000
    """Schedules under one hold."""

    group_seconds: int = 10
    """The `group_for` of its alert. This is also the server's default."""

    usual_size: int = 100
    """What the sizes in `tenfold` are multiples of. Ten times 100 is the limit of alerts."""

    @property
    def counting_seconds(self) -> int:
        """A connection that has gone idle may take 10 s to add its work to PostgreSQL's counts."""
        return min(self.idle_seconds, 11)

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value < (least := _LEAST.get(name, 1)):
                raise SystemExit(f"--{name.replace('_', '-')} must be at least {least}")


TINY = Sizes(
    burst_schedules=60,
    expressions=30,
    behaviors=20,
    steady_schedules=5,
    steady_seconds=2,
    calls=20,
    clients=4,
    webhooks=20,
    unreachable_executors=3,
    file_schedules=20,
    crowding_calls=2,
    crowding_seconds=2,
    reminders=200,
    watchers=3,
    flood_mib=4,
    large_schedules=400,
    small_schedules=200,
    idle_burst=10,
    idle_seconds=1,
    idle_workers=20,
    soak_schedules=5,
    soak_seconds=10,
    snapshot_seconds=10,
    outdated_futures=200,
    alerts=5,
    alerted_schedules=100,
    outage_schedules=30,
    held_schedules=200,
    group_seconds=1,
    usual_size=1,
)
