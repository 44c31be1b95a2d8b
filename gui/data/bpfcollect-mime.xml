<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-bpfcollect-report">
    <comment>bpfcollect report</comment>
    <icon name="bpfcollect-ui"/>
    <glob pattern="*.bpfrep"/>
    <magic>
      <match type="string" offset="0" value="\211BPFREP\n"/>
    </magic>
  </mime-type>
</mime-info>
