# Labels of points that software computed, as regular expressions on the label in upper case without separators.
# Others are caught by the file's own point types, by a residual of zero, or by their geometry.
- "(PEL|HED|TRX|[LR](FE|TI|FO|TO|CL|HU|RA|HN))[OALP]"  # Plug-in Gait's segment axes
- '.*CGM\d*[OALP]'
- "(PEL|TRX|HED|[LU]BK|[LU]NK|[LR](HJ|FE|TI|FO|TO|CL|HU|RA|WR|HN|FI|TB))0"  # BodyBuilder's origins
- ".*(JC|JOINTCENT(ER|RE)|ANGLES?|FORCES?|MOMENTS?|POWERS?|GRF|GRM|VIRTUAL|LEGLENGTH|ARCHHEIGHT)[LR]?"
- "(CENTREOFMASS|CENTEROFMASS|PROJ|VIRT).*|CO[MPG]"
- "V(MID|PEL|[LR](HI|KN|AN|HA|TO|EL|WR|SH)).*"  # Motion Analysis's virtual markers
- 'P(HIPORIGIN|(LEFT|RIGHT)ISCHIALTUB)'  # Xsens's points inside the body
- '[LR]((FOF|HDF|HLX)\d|D1M0|HE1|ANK1|PROXFF|HFPLANTAR|KAX)'  # the Oxford foot model's
