def features(scratch):
    pass
