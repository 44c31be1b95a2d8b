# shellcheck shell=dash
# Runs in the guest, among the files that `boot` made: adds the users, and starts sshd.
set -e

# QEMU translates a program afresh at each new address.
sysctl -qw kernel.randomize_va_space=0
ip link set lo up
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up

mkdir -p /run/sshd /dev/shm /var/tmp /var/log /etc/pam.d /busybox
mount -t tmpfs tmpfs /dev/shm
ln -s /proc/self/fd /dev/fd
# The disk belongs to whoever made it.
chown -R 0:0 /run /etc /usr/bin/sudo /usr/lib*/sudo
chown 0:0 / /home /var /var/lib /var/tmp /tmp
chmod 1777 /var/tmp
chmod 4755 /usr/bin/sudo
busybox --install -s /busybox

echo 'sshd:x:100:65534::/run/sshd:/bin/false' >>/etc/passwd
hash=$(cat password-hash)
echo "root:$hash:::::::" >/etc/shadow
uid=1000
for account in key:/bin/bash password:/bin/bash busybox:/busybox/sh admin:/bin/sh plain:/bin/sh; do
    name=${account%:*} uid=$((uid + 1))
    echo "$name:x:$uid:$uid::/home/$name:${account#*:}" >>/etc/passwd
    echo "$name:x:$uid:" >>/etc/group
    echo "$name:$hash:::::::" >>/etc/shadow
    mkdir "/home/$name"
    chown "$uid:$uid" "/home/$name"
done
chmod 600 /etc/shadow

rm -f /etc/pam.d/*
printf '%s required pam_unix.so nodelay\n' auth account session >/etc/pam.d/other
cat >/etc/sudoers <<'END'
Defaults env_reset, use_pty, !fqdn, logfile=/var/log/sudo.log
Defaults secure_path="/usr/sbin:/usr/bin"
root, key, password, busybox ALL=(ALL:ALL) ALL
admin ALL=(ALL:ALL) NOPASSWD: ALL
END

install -m 600 host-key /etc/ssh/host-key
install -m 644 key.pub /etc/ssh/authorized-keys
cat >/etc/ssh/sshd_config <<'END'
HostKey /etc/ssh/host-key
AuthorizedKeysFile /etc/ssh/authorized-keys
DisableForwarding yes
ChallengeResponseAuthentication no
LoginGraceTime 0
LogLevel VERBOSE
Match User password
    PubkeyAuthentication no
Match User busybox
    SetEnv PATH=/busybox
END
ln -s /usr/bin/sudo /busybox/sudo

syslogd -O /var/log/messages
/usr/sbin/sshd -E /var/log/sshd.log
until grep -q 'Server listening' /var/log/sshd.log; do sleep 0.1; done
touch /share/listening
exec sleep 2147483647
