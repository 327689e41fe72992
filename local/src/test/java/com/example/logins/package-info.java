/** Plugins as a vendor writes them, against the stock Kafka client and the stock driver. */
package com.example.logins;
