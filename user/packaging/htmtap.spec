# SPDX-License-Identifier: GPL-2.0-or-later
Name: htmtap
Version: %{htmtap_version}
Release: 1
Summary: POWER hardware traces with a partition's own addresses and names
License: GPL-2.0-or-later AND MIT
Suggests: htmtap-dkms

%description
htmtap captures, records and reports the traces of POWER's Hardware Trace Macro.
It reads files on any machine. Live captures need the module in htmtap-dkms.

%install
cp -a "%{staged}/." "%{buildroot}"

%files
/usr/bin/htmtap
/usr/include/htmtap
/usr/share/bash-completion/completions/htmtap
%doc /usr/share/doc/htmtap
%doc /usr/share/man/man1/htmtap.1.gz
