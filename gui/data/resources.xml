<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/bpfcollect">
    <file>style.css</file>
    <file alias="icons/scalable/apps/bpfcollect-ui.svg">bpfcollect-ui.svg</file>
  </gresource>
</gresources>
