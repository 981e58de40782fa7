# SPDX-License-Identifier: GPL-2.0-or-later
Name: htmtap-dkms
Version: %{htmtap_version}
Release: 1
Summary: Kernel module for live captures with htmtap
License: GPL-2.0-or-later AND MIT
BuildArch: noarch
Requires: dkms gcc make

%description
The sources of htmtap.ko, which drives POWER's Hardware Trace Macro through the
hypervisor. DKMS builds it for each kernel whose headers are installed.

%install
cp -a "%{staged}/." "%{buildroot}"

%post
dkms install -m htmtap -v %{version} ||
	echo "htmtap-dkms: install this kernel's headers, and run 'dkms autoinstall'" >&2

%preun
dkms remove -m htmtap -v %{version} --all || :

%files
/usr/src/htmtap-%{version}
