"""A hold's selector names things that not every caller may know of."""


def test_a_scoped_hold_is_shown_only_to_those_who_may_read_what_it_covers(admin):
    admin.create()
    reader, stranger = admin.person("ann", "READ"), admin.person("bob")
    admin.call("HoldDispatch", hold_id=admin.id, selector={"behavior_id": admin.id})
    seen = [
        admin.id in {hold.hold_id for hold in caller.call("GetStatus").holds}
        for caller in (admin, reader, stranger)
    ]
    assert seen == [True, True, False]
    assert reader.outcome("ReleaseDispatch", hold_id=admin.id) == "PERMISSION_DENIED"
